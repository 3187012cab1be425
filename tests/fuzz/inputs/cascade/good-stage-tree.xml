<?xml version="1.0"?>
<opencv_storage><tree type_id="opencv-haar-classifier"><size>8 6</size><stages>
<_><trees><_><_><feature><rects><_>0 0 4 4 -1.</_><_>0 2 4 2 2.</_></rects></feature>
<threshold>0.</threshold><left_val>1.</left_val><right_val>-1.</right_val></_></_></trees>
<stage_threshold>0.</stage_threshold><parent>-1</parent><next>-1</next></_>
<_><trees><_><_><feature><rects><_>1 0 4 4 -1.</_><_>1 2 4 2 2.</_></rects></feature>
<threshold>0.</threshold><left_val>1.</left_val><right_val>-1.</right_val></_></_></trees>
<stage_threshold>0.</stage_threshold><parent>0</parent><next>2</next></_>
<_><trees><_><_><feature><rects><_>2 0 4 4 -1.</_><_>2 2 4 2 2.</_></rects></feature>
<threshold>0.</threshold><left_val>1.</left_val><right_val>-1.</right_val></_></_></trees>
<stage_threshold>0.</stage_threshold><parent>0</parent><next>-1</next></_>
<_><trees><_><_><feature><rects><_>3 0 4 4 -1.</_><_>3 2 4 2 2.</_></rects></feature>
<threshold>0.</threshold><left_val>1.</left_val><right_val>-1.</right_val></_></_></trees>
<stage_threshold>0.</stage_threshold><parent>1</parent><next>-1</next></_>
</stages></tree></opencv_storage>
