//! S3, Google Cloud Storage and Azure as stores.
//!
//! [`access`] turns settings and logins into a client that signs requests, with `object_store`'s HTTP stack and signers.
//! The rest of this crate makes a file system and a committer from such requests. Async code ends here.
//!
//! The requests are our own, because the library's calls fall short. They cannot name a directory marker or a key such
//! as `a//b`, have no cheap checksum, and complete an upload neither conditionally nor in a way that can be repeated.

pub mod access;
mod bucket;
mod commit;
mod copy;
mod delete;
mod download;
mod key;
mod listing;
mod memory;
mod multipart;
mod object;
mod request;
mod runtime;
mod system;
mod tree;
mod upload;
mod xml;

use howdah_store::Store;

/// Makes the paths of all object stores usable in this process. Nothing is set up until such a path is used.
pub fn register() {
    for scheme in access::SCHEMES {
        howdah_store::register(Store { scheme, connect: system::connect, commit: commit::BY_UPLOAD });
    }
}
