//! Which of a bundle's code objects `--mcpu` means.

use std::collections::BTreeSet;

use wavesmith::{Error, ErrorKind, Target};

/// The one of `targets` that is `wanted`, or else the one that has each of its settings or leaves it open.
pub fn target_id(targets: impl Iterator<Item = Target>, wanted: Option<&Target>) -> Result<String, Error> {
    let ids = BTreeSet::from_iter(targets.map(|it| it.to_string()));
    let wanted = wanted.map(Target::to_string);
    if let Some(exact) = wanted.as_ref().filter(|wanted| ids.contains(*wanted)) {
        return Ok(exact.clone());
    }
    let has_all = |a: &str, b: &str| b.split(':').all(|part| a.split(':').any(|own| own == part));
    let suits =
        |id: &&String| wanted.as_ref().is_none_or(|wanted| has_all(id, wanted) || has_all(wanted, id));
    match ids.iter().filter(suits).collect::<Vec<_>>()[..] {
        [only] => Ok(only.clone()),
        _ => {
            let message = format!("it has code for {}; choose with --mcpu", Vec::from_iter(ids).join(", "));
            Err(Error::new(ErrorKind::Usage, message))
        }
    }
}
