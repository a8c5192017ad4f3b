//! Turning a panic in a user's code or a library's into an error.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::{Error, Result};

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static CAUGHT: Cell<Option<String>> = const { Cell::new(None) };
}

/// Runs `work`, and returns a panic in it as an error with its message and place. Nothing is printed, unless
/// `RUST_BACKTRACE` asks for it. Panics elsewhere in the process are reported as before.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(install_hook);
    let was_catching = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(was_catching);
    result.unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        Err(Error::user_code(CAUGHT.take().unwrap_or_else(|| format!("panicked: {}", text.unwrap_or("no message")))))
    })
}

fn install_hook() {
    let previous = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if CATCHING.get() {
            let place = info.location().map(|place| format!(" at {place}")).unwrap_or_default();
            CAUGHT.set(Some(format!("panicked{place}: {}", info.payload_as_str().unwrap_or("no message"))));
        }
        if !CATCHING.get() || std::env::var_os("RUST_BACKTRACE").is_some_and(|wanted| wanted != "0") {
            previous(info);
        }
    }));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_the_message_and_the_place() {
        let error = catch_panic::<()>(|| panic!("record {}", 7)).unwrap_err();
        assert!(error.message().contains(file!()) && error.message().ends_with(": record 7"), "{error}");
    }
}
