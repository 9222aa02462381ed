package command

var aclCommands = []row{}
