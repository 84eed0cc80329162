module slug

go 1.18
