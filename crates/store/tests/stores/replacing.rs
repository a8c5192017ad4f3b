//! The processes of a job in many containers, which share one draft, and the lock that keeps them apart.

use howdah_core::conf::Configuration;
use howdah_store::commit::{self, Mode, Publication, Replaceable};

use crate::{Place, files};

/// A place with an old output, and a draft that Hadoop has committed.
fn with_draft() -> Place {
    let place = Place::local(&files());
    for name in ["out/part-00000", "out/_SUCCESS", ".draft/part-00001", ".draft/_SUCCESS"] {
        place.write(name, "");
    }
    place
}

fn output(place: &Place) -> Replaceable {
    Replaceable::at(&place.files, &place.root.join("out")).unwrap()
}

fn publish(place: &Place) -> Publication {
    let conf = Configuration::from_pairs([(Mode::KEY, "replace")]);
    output(place).publish_once(&conf, &place.root.join(".draft")).unwrap()
}

#[test]
fn of_all_who_publish_one_draft_only_one_does() {
    let place = with_draft();
    let publish_and_look = || {
        let publication = publish(&place);
        assert!(place.exists("out/part-00001") && !place.exists("out/part-00000"));
        publication
    };
    let outcomes: Vec<_> = std::thread::scope(|scope| {
        let rivals: Vec<_> = (0..8).map(|_| scope.spawn(publish_and_look)).collect();
        rivals.into_iter().map(|rival| rival.join().unwrap()).collect()
    });
    assert_eq!(outcomes.iter().filter(|&&outcome| outcome == Publication::Done).count(), 1, "{outcomes:?}");
    assert_eq!(place.root.as_std().read_dir().unwrap().count(), 1);
}

#[test]
fn a_draft_that_is_uncommitted_or_discarded_is_not_published() {
    let place = with_draft();
    std::fs::remove_file(place.root.join(".draft/_SUCCESS").as_std()).unwrap();
    assert_eq!(publish(&place), Publication::Uncommitted);
    output(&place).discard(&place.root.join(".draft")).unwrap();
    assert_eq!(publish(&place), Publication::Gone);
    assert!(place.exists("out/part-00000") && !place.exists("out/part-00001"));
}

#[test]
fn the_lock_of_another_machine_holds_until_it_is_stale() {
    let place = with_draft();
    let (fs, entry) =
        (place.files.of(&place.root).unwrap(), commit::beside(&place.root.join("out"), "lock").join("0@"));
    fs.mkdirs(&entry, None).unwrap();
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| publish(&place));
        std::thread::sleep(std::time::Duration::from_millis(100));
        let has_waited = place.exists("out/part-00000");
        fs.set_times(&entry, Some(0), None).unwrap();
        assert!(has_waited);
        assert_eq!(waiting.join().unwrap(), Publication::Done);
    });
}
