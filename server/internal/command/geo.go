package command

var geoCommands = []row{}
