graph [
  label "A quarter of the equator, and more"
  node [ id 1 label "Twin" Latitude 0 Longitude 0 ]
  node [ id 2 label "Twin" Latitude 0.0 Longitude 90 graphics [ x 1 ] ]
  node [ id 3 label "R &amp; D" ]
  node [ id 4 label "Far" ]
  node [ id 5 label "Island" ]
  edge [ source 1 target 2 LinkSpeedRaw 2.5e9 LinkLabel "1 Mbps" ]
  edge [ source 2 target 3 LinkLabel "OC-3c" ]
  edge [ source 3 target 4 LinkLabel "2x10Gb/s" delay "3 ms" ]
  edge [ source 3 target 4 LinkLabel "dark fibre" ]
]
