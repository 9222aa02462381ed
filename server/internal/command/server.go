package command

var serverCommands = []row{}
