package command

var listCommands = []row{}
