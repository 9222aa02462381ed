// Package nudge wakes a goroutine without waiting for it.
package nudge

// Send signals a channel of capacity one, unless a signal is waiting there.
func Send(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
