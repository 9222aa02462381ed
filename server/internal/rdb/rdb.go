// Package rdb reads Redis's RDB files, and reads and writes its DUMP payloads.
//
// It trusts no length: memory follows the bytes that have arrived. Every value that it
// returns keeps the rules of its kind, so that it can be evicted and saved like any other.
package rdb

import (
	"errors"
	"hash/crc64"
	"sync"
)

// newest is the version that Redis 8.8 writes.
const newest = 14

// The types of value. One kind has several, for the layouts that Redis has had.
const (
	typeString          = 0
	typeList            = 1
	typeSet             = 2
	typeZSetText        = 3
	typeHash            = 4
	typeZSet            = 5
	typeModule          = 7
	typeHashZipmap      = 9
	typeListZiplist     = 10
	typeSetIntset       = 11
	typeZSetZiplist     = 12
	typeHashZiplist     = 13
	typeListZiplists    = 14
	typeStream          = 15
	typeHashListpack    = 16
	typeZSetListpack    = 17
	typeListListpacks   = 18
	typeStreamCounted   = 19 // adds the counters of the stream and its groups
	typeSetListpack     = 20
	typeStreamActive    = 21 // adds when each consumer was last active
	typeHashTTLEarly    = 22 // this and the next are from the release candidates of Redis 7.4
	typeHashPackedEarly = 23
	typeHashTTL         = 24
	typeHashPackedTTL   = 25
	typeStreamProducers = 26 // adds what idempotent producers have sent
	typeStreamReleased  = 27 // adds the pending entries that no consumer owns
	typeArray           = 28
)

// What else can stand in a file where a type does.
const (
	opKeyMetadata   = 243
	opSlot          = 244
	opFunction      = 245
	opModuleData    = 247
	opIdle          = 248
	opFrequency     = 249
	opField         = 250
	opSizes         = 251
	opExpireMillis  = 252
	opExpireSeconds = 253
	opSelect        = 254
	opEnd           = 255
)

// The first byte of a length. Below length14 it is the length.
const (
	length14 = 0x40
	length32 = 0x80
	length64 = 0x81

	// A string may have one of these in place of its length.
	stringInt8  = 0xc0
	stringInt16 = 0xc1
	stringInt32 = 0xc2
	stringLZF   = 0xc3
)

// ErrDamaged is part of the error for bytes that Redis does not write.
var ErrDamaged = errors.New("it is damaged")

var jones = sync.OnceValue(func() *crc64.Table { return crc64.MakeTable(0x95ac9329ac4bc9b5) })

// checksum adds to Redis's CRC-64, which unlike Go's is not inverted before and after.
func checksum(sum uint64, data []byte) uint64 { return ^crc64.Update(^sum, jones(), data) }
