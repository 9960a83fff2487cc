defaults:
  - offline

mode: "off"
