package command

var bitmapCommands = []row{}
