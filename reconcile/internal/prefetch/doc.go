// Package prefetch tells the processor which memory will be used soon, so that waiting for it overlaps other work.
package prefetch
