<dataset><images><image file='x/a.jpg'><box top='20' left='10' width='30' height='40' ignore='1'><label>face</label></box></image></images></dataset>
