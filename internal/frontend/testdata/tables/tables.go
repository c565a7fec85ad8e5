// Package tables has private variables for another package's kernels to reach.
package tables

var (
	squares = func() (t [4]uint8) {
		for i := range t {
			t[i] = uint8(i*i) * one
		}
		return t
	}()
	primes  = []uint16{2, 3, 5}
	letters = "xyz"
	pair    = &[2]int8{7, 8}
	one     = uint8(1)

	assigned = [2]int{1, 2}
	shared   = []int{1, 2}
	Public   = 3
	derived  = [2]int{Public}
)

func Fixed(i int) int {
	return int(squares[i]) + int(primes[i]) + int(letters[i]) + int(pair[i]) + int(one)
}

func Set(i int)          { assigned[i]++ }
func Assigned(i int) int { return assigned[i] }

func Share() []int     { return shared[1:] }
func Shared(i int) int { return shared[i] }

func Derived(i int) int { return derived[i] }
