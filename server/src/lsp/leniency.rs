//! Lets `initialize` through with values that this server does not know, as the protocol asks.

use serde_json::Value;
use serde_path_to_error::{Path, Segment};
use tower_lsp::jsonrpc::Request;
use tower_lsp::lsp_types::InitializeParams;

/// Each costs another reading of the parameters.
const MAX_DROPPED: usize = 200;

/// lsp-types refuses the whole request for one member of an enumeration that is newer than it is.
pub(super) fn without_unknown_values(initialize: Request) -> Request {
    let (method, id, Some(mut params)) = initialize.clone().into_parts() else { return initialize };
    for _ in 0..MAX_DROPPED {
        let Err(error) = serde_path_to_error::deserialize::<_, InitializeParams>(&params) else { break };
        if remove(&mut params, error.path()).is_none() {
            break;
        }
    }
    let request = Request::build(method).params(params);
    id.into_iter().fold(request, |request, id| request.id(id)).finish()
}

fn remove(root: &mut Value, path: &Path) -> Option<Value> {
    let known: Vec<&Segment> =
        path.iter().take_while(|it| matches!(it, Segment::Seq { .. } | Segment::Map { .. })).collect();
    let (last, parents) = known.split_last()?;
    let parent = parents.iter().try_fold(root, |value, segment| match segment {
        Segment::Seq { index } => value.get_mut(index),
        Segment::Map { key } => value.get_mut(key),
        _ => None,
    })?;
    match (parent, last) {
        (Value::Array(items), &&Segment::Seq { index }) => (index < items.len()).then(|| items.remove(index)),
        (Value::Object(fields), Segment::Map { key }) => fields.remove(key),
        _ => None,
    }
}
