//! Where the encryption zones are. Nothing can be renamed out of one, so each has a trash of its own.

use howdah_core::Result;
use howdah_store::Path;
use prost::Message;

use crate::rpc;

#[derive(Message)]
struct Zone {
    #[prost(int64, tag = "1")]
    id: i64,
    #[prost(string, tag = "2")]
    path: String,
}

#[derive(Message)]
struct ZoneRequest {
    #[prost(string, required, tag = "1")]
    path: String,
}

#[derive(Message)]
struct ZoneAnswer {
    #[prost(message, optional, tag = "1")]
    zone: Option<Zone>,
}

#[derive(Message)]
struct ZonesRequest {
    #[prost(int64, required, tag = "1")]
    after_id: i64,
}

#[derive(Message)]
struct ZonesAnswer {
    #[prost(message, repeated, tag = "1")]
    zones: Vec<Zone>,
    #[prost(bool, tag = "2")]
    has_more: bool,
}

/// The user's trash in the zone that `path` lies inside, if any. A zone's own root may be moved, and so is not inside.
pub(crate) fn trash_for(name_node: &rpc::Client, path: &Path) -> Result<Option<Path>> {
    let Some(parent) = path.parent() else { return Ok(None) };
    let request = ZoneRequest { path: parent.as_std().to_string_lossy().into_owned() };
    match name_node.call_or_exception("getEZForPath", &request)? {
        Ok(ZoneAnswer { zone: Some(zone) }) => Ok(Some(trash_in(&zone, name_node, path))),
        // If the user may not ask and there is a zone, the move to the usual trash is refused with that reason.
        _ => Ok(None),
    }
}

/// The user's trash in every zone of the file system of `root`. The NameNode lists zones only for its superuser.
pub(crate) fn all_trashes(name_node: &rpc::Client, root: &Path) -> Result<Vec<Path>> {
    let mut trashes = Vec::new();
    let mut request = ZonesRequest { after_id: 0 };
    loop {
        let page: ZonesAnswer = match name_node.call_or_exception("listEncryptionZones", &request)? {
            Ok(page) => page,
            Err(exception) if exception.class == "AccessControlException" => return Ok(trashes),
            Err(exception) => return Err(exception.into_error()),
        };
        trashes.extend(page.zones.iter().map(|zone| trash_in(zone, name_node, root)));
        match page.zones.last() {
            Some(last) if page.has_more => request.after_id = last.id,
            _ => return Ok(trashes),
        }
    }
}

fn trash_in(zone: &Zone, name_node: &rpc::Client, file_system: &Path) -> Path {
    file_system.with_path(&zone.path).join(".Trash").join(name_node.identity().user())
}
