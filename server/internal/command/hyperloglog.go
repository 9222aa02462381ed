package command

var hyperLogLogCommands = []row{}
