package command

var jsonCommands = []row{}
