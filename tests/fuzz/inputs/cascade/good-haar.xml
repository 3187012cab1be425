<?xml version="1.0"?>
<opencv_storage><cascade type_id="opencv-cascade-classifier"><stageType>BOOST</stageType><featureType>HAAR</featureType>
<height>12</height><width>10</width><featureParams><maxCatCount>0</maxCatCount></featureParams><stages>
<_><stageThreshold>-0.5</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 0 1.5e-02</internalNodes><leafValues>0.8 -1.</leafValues></_></weakClassifiers></_>
<_><stageThreshold>0.1</stageThreshold><weakClassifiers>
<_><internalNodes>1 0 1 -0.01 -1 -2 0 0.</internalNodes><leafValues>0.5 -0.25 1.</leafValues></_></weakClassifiers></_>
</stages><features>
<_><rects><_>1 1 8 4 -1.</_><_>1 3 8 2 2.</_></rects></_>
<_><rects><_>5 1 4 2 -1.</_><_>5 1 2 2 2.</_><_>6 2 1 1 0.5</_></rects><tilted>1</tilted></_>
</features></cascade></opencv_storage>
