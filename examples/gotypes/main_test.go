package main

func Example() {
	main()
	// Output:
	// [0 0 0 0 0 151 151 0]
	// [12 15 33 42]
}
