package command

var streamCommands = []row{}
