package command

var hashCommands = []row{}
