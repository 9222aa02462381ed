package command

var stringCommands = []row{}
