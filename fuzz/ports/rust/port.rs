//! A whole runtime and its port, in the style of an emulator whose guest has 32-bit pointers.
//!
//!     rustc -O --edition 2021 --crate-type cdylib port.rs -o libport.so
//!     assoc check --port ./libport.so
//!
//! A release may run a dealloc, and a dealloc may call anything. So no borrow of the state lasts
//! across a release or an event: each function changes the state first, and releases afterwards.
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::os::raw::c_char;

// The runtime.

type Id = u32; // A guest's pointer.
type Key = u32;
const NIL: Id = 0;

// The bits of Apple's policy numbers.
const HOLDS: u64 = 0x1;
const COPIES: u64 = 0x2;
const ATOMIC: u64 = 0x300;

#[derive(Clone, Copy)]
struct Entry {
    value: Id,
    policy: u64,
}

#[derive(Default)]
struct State {
    references: HashMap<Id, u64>, // A dying object is no longer here.
    entries: HashMap<Id, BTreeMap<Key, Entry>>, // Ordered, so that each run releases alike.
    pools: Vec<Vec<Id>>,
}

thread_local!(static STATE: RefCell<State> = RefCell::default());

fn with_state<T>(action: impl FnOnce(&mut State) -> T) -> T {
    STATE.with(|state| action(&mut state.borrow_mut()))
}

fn alloc(object: Id) -> Id {
    with_state(|state| state.references.insert(object, 1));
    object
}

/// Gives the new count, unless the object is nil or dying.
fn add_references(object: Id, change: i64) -> Option<u64> {
    with_state(|state| {
        let count = state.references.get_mut(&object)?;
        *count = count.wrapping_add(change as u64);
        Some(*count)
    })
}

fn retain(object: Id) -> Id {
    add_references(object, 1);
    object
}

fn release(object: Id) {
    if add_references(object, -1) == Some(0) {
        with_state(|state| state.references.remove(&object));
        report(DYING, object);
        while remove(object) {} // A value's dealloc may give the owner new entries.
        report(FREED, object);
    }
}

fn autorelease(object: Id) {
    with_state(|state| state.pools.last_mut().expect("no pool is open").push(object));
}

fn pop_pool() {
    // One at a time, because a release may add to this same pool.
    while let Some(object) = with_state(|state| state.pools.last_mut()?.pop()) {
        release(object);
    }
    with_state(|state| state.pools.pop());
}

fn copy(object: Id) -> Id {
    match report(COPY, object) {
        same if same == object || same == NIL => retain(same),
        fresh => alloc(fresh),
    }
}

fn release_entry(entry: Entry) {
    if entry.policy & HOLDS != 0 {
        release(entry.value);
    }
}

fn set(owner: Id, key: Key, value: Id, policy: u64) {
    let value = match value {
        NIL => NIL,
        _ if policy & COPIES != 0 => copy(value),
        _ if policy & HOLDS != 0 => retain(value),
        _ => value,
    };
    let old = with_state(|state| match value {
        NIL => state.entries.get_mut(&owner)?.remove(&key),
        _ => state.entries.entry(owner).or_default().insert(key, Entry { value, policy }),
    });
    if let Some(old) = old {
        release_entry(old);
    }
}

fn get(owner: Id, key: Key) -> Id {
    match with_state(|state| state.entries.get(&owner)?.get(&key).copied()) {
        None => NIL,
        Some(entry) => {
            // Even with one thread, the guest may replace the value and then go on using it.
            if entry.policy & ATOMIC != 0 {
                autorelease(retain(entry.value));
            }
            entry.value
        }
    }
}

/// False if the owner had no table of entries.
fn remove(owner: Id) -> bool {
    let detached = with_state(|state| state.entries.remove(&owner));
    detached.map(|entries| entries.into_values().for_each(release_entry)).is_some()
}

// The port. The numbers and layouts are those of <assoc/port.h>.

const RESET: u32 = 0;
const NEW: u32 = 1;
const RETAIN: u32 = 2;
const RELEASE: u32 = 3;
const SET: u32 = 4;
const GET: u32 = 5;
const REMOVE: u32 = 6;
const PUSH: u32 = 7;
const POP: u32 = 8;
const AUTORELEASE: u32 = 19;

const DYING: u32 = 0;
const COPY: u32 = 2;
const FREED: u32 = 4;

type Report = extern "C" fn(event: u32, subject: u64) -> u32;

#[repr(C)]
pub struct Call {
    op: u32,
    object: Id,
    value: Id,
    other: Id,
    key: u64,
    policy: u64,
    source: u64,
}

#[repr(C)]
pub struct Port {
    version: u32,
    capabilities: *const c_char,
    call: extern "C" fn(&Call) -> i64,
}

thread_local!(static DRIVER: Cell<Option<Report>> = Cell::new(None));

fn report(event: u32, object: Id) -> Id {
    DRIVER.with(Cell::get).expect("the port is open")(event, object.into())
}

extern "C" fn call(call: &Call) -> i64 {
    let key = call.key as Key; // Nothing is lost, since the port declares `32-bit-keys`.
    match call.op {
        RESET => with_state(|state| *state = State::default()),
        NEW => _ = alloc(call.object),
        RETAIN => _ = retain(call.object),
        RELEASE => release(call.object),
        SET => set(call.object, key, call.value, call.policy),
        GET => return get(call.object, key).into(),
        REMOVE => _ = remove(call.object),
        PUSH => with_state(|state| state.pools.push(Vec::new())),
        POP => pop_pool(),
        AUTORELEASE => autorelease(call.object),
        other => unreachable!("no declared capability has operation {other}"),
    }
    0
}

#[no_mangle]
pub extern "C" fn assoc_port_open(driver: Report) -> &'static Port {
    DRIVER.with(|slot| slot.set(Some(driver)));
    let capabilities = b"copy pools autorelease 32-bit-keys\0".as_ptr().cast();
    Box::leak(Box::new(Port { version: 1, capabilities, call }))
}
