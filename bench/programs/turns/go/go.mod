module trees

go 1.19
