package command

var connectionCommands = []row{}
