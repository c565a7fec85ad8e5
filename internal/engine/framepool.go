package engine

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// heavyBytes is the scratch memory above which a frame must not be duplicated.
const heavyBytes = 256 << 10

// A framePool keeps idle frames. A sync.Pool keeps one for each processor, and
// would multiply a large scratch array as its goroutine moves about. So heavy
// frames wait in one list, which they too leave after two collections.
type framePool struct {
	light sync.Pool

	hasHeavy atomic.Bool
	mu       sync.Mutex
	heavy    []*frame
	aging    bool
}

func (p *framePool) get() *frame {
	if p.hasHeavy.Load() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if n := len(p.heavy); n > 0 {
			f := p.heavy[n-1]
			p.heavy = slices.Delete(p.heavy, n-1, n)
			return f
		}
	}
	f, _ := p.light.Get().(*frame)
	return f
}

func (p *framePool) put(f *frame) {
	if f.scratchBytes < heavyBytes {
		p.light.Put(f)
		return
	}
	p.hasHeavy.Store(true)
	p.mu.Lock()
	defer p.mu.Unlock()
	f.idleCollections, p.heavy = 0, append(p.heavy, f)
	if !p.aging {
		p.ageAfterCollection()
	}
}

func (p *framePool) ageAfterCollection() {
	p.aging = true
	runtime.AddCleanup(new(*int), (*framePool).age, p)
}

func (p *framePool) age() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heavy = slices.DeleteFunc(p.heavy, func(f *frame) bool {
		f.idleCollections++
		return f.idleCollections >= 2
	})
	if p.aging = false; len(p.heavy) > 0 {
		p.ageAfterCollection()
	}
}
