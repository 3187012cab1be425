<?xml version="1.0"?>
<opencv_storage><cascade type_id="opencv-cascade-classifier"><stageType>BOOST</stageType><featureType>LBP</featureType>
<height>9</height><width>12</width><featureParams><maxCatCount>256</maxCatCount></featureParams><stages>
<_><stageThreshold>0.</stageThreshold><weakClassifiers><!-- tree 0 -->
<_><internalNodes>0 -1 0 -67130709 -21569 1426120013 -1275125205 21585 -16385 587145899 -24005</internalNodes>
<leafValues>-0.65 0.88</leafValues></_></weakClassifiers></_>
</stages><features><_><rect>1 0 3 2</rect></_></features></cascade></opencv_storage>
