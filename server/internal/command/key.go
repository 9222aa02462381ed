package command

var keyCommands = []row{}
