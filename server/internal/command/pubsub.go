package command

var pubSubCommands = []row{}
