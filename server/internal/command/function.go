package command

var functionCommands = []row{}
