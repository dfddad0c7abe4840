// A small object runtime in the manner of Objective-C's. docs/runtime.md is the guide.
//
// Ownership: a Ref owns a reference, and an Id is borrowed. A method's result is borrowed too, but
//            for that of `copy`, which the caller owns.
// Errors:    each misuse throws Error, and changes nothing. A dealloc or destructor must not throw.
// Threads:   every function is thread-safe. A nonatomic property or a bare ivar is not.
#pragma once

#include <assoc/runtime/associations.hpp>
#include <assoc/runtime/class.hpp>
#include <assoc/runtime/declarations.hpp>
#include <assoc/runtime/message.hpp>
#include <assoc/runtime/object.hpp>
#include <assoc/runtime/pool.hpp>
#include <assoc/runtime/selector.hpp>
#include <assoc/runtime/weak.hpp>
