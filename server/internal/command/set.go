package command

var setCommands = []row{}
