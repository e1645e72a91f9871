//! Gives a user's file new content, and keeps all else about it.

use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};

use super::{Staging, cannot_write};

/// Links, permissions and the owner stay as they are. If a write fails, so does the content.
pub(crate) fn rewrite(path: &Path, content: &[u8]) -> Result<()> {
    let failure = || cannot_write(path);
    let target = path.canonicalize().with_context(failure)?;
    let (old, staging) = (target.metadata().with_context(failure)?, Staging::new(&target)?);
    // Even where this file is not used, it shows that the content fits.
    create_like(&old, &staging.path(), content).with_context(failure)?;
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::nlink(&old) > 1 {
        return overwrite(&target, content).with_context(failure);
    }
    staging.finish()
}

fn create_like(old: &Metadata, path: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = File::create(path)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away, but any member of its group may keep that.
        _ = fchown(&file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(&file, None, Some(old.gid())));
    }
    file.set_permissions(old.permissions())?;
    file.write_all(content)?;
    file.sync_all()
}

/// For a file with hard links, which a new file would not have. It grows first, so that a full disk stops
/// this while the old content is whole.
#[cfg(unix)]
fn overwrite(path: &Path, content: &[u8]) -> io::Result<()> {
    use std::os::unix::fs::FileExt;
    let file = File::options().write(true).open(path)?;
    let old_len = file.metadata()?.len();
    let (head, tail) = content.split_at(content.len().min(old_len as usize));
    file.write_all_at(tail, old_len)
        .and_then(|()| file.sync_all())
        .inspect_err(|_| _ = file.set_len(old_len))?;
    file.write_all_at(head, 0)?;
    file.set_len(content.len() as u64)
}
