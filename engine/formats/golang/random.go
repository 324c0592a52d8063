package main

import (
	"math"
)

// A random is a stream of random numbers.
type random uint64

func mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

func goroutineStream(function int, i int64) random {
	return random(mix(mix(mix(seed)+uint64(function)) + uint64(i)))
}

func arrivalStream(load int) random {
	return goroutineStream(-1, int64(load))
}

func (r *random) fraction() float64 {
	*r += 0x9e3779b97f4a7c15
	return float64(mix(uint64(*r))>>11) / (1 << 53)
}

func (r *random) chance(percent float64) bool {
	return r.fraction() < percent/100
}

func (r *random) uniform(low, high amount) amount {
	return low + amount(r.fraction()*float64(high-low))
}

func (r *random) exp(mean amount) amount {
	return amount(-math.Log(1-r.fraction()) * float64(mean))
}

func (r *random) lognormal(median, p99 amount) amount {
	sigma := math.Log(float64(p99)/float64(median)) / 2.3263478740408408
	normal := math.Sqrt(-2*math.Log(1-r.fraction())) * math.Cos(2*math.Pi*r.fraction())
	return amount(float64(median) * math.Exp(sigma*normal))
}
