package command

var sortedSetCommands = []row{}
