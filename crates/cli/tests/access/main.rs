//! Settings and credentials for object stores, against real servers and mocks of the clouds' login services.

mod fixtures;
mod oracle;
