module example.com/leaky-operator

go 1.26.0
