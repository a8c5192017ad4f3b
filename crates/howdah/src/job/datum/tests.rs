use std::cmp::Reverse;
use std::fmt::Debug;

use fastrand::Rng;

use super::*;

fn encoded<T: Datum>(value: T::Ref<'_>) -> Vec<u8> {
    encode::<T>(value, true, &mut Vec::new()).to_vec()
}

/// `values` must be in order.
fn check<'a, T: Datum<Ref<'a>: Debug>>(values: &[T::Ref<'a>], show: impl Fn(T::Ref<'_>) -> String) {
    let all: Vec<_> = values.iter().map(|&value| encoded::<T>(value)).collect();
    assert!(all.is_sorted(), "{values:?}");
    for (bytes, &value) in all.iter().zip(values) {
        assert_eq!(show(decode::<T>(bytes, true, &mut Vec::new())), show(value));
    }
}

#[test]
fn numbers_keep_their_order() {
    check::<i64>(&[i64::MIN, -256, -1, 0, 1, 255, 256, i64::MAX], |n| n.to_string());
    check::<Desc<u32>>(&[u32::MAX, 256, 255, 0], |n| n.to_string());
    check::<f64>(&[f64::NEG_INFINITY, -2.5, -1e-300, -0.0, 0.0, 1e-4, 0.2, f64::MAX], |n| n.to_string());
    check::<Option<bool>>(&[None, Some(false), Some(true)], |b| format!("{b:?}"));
}

#[test]
fn text_keeps_its_order_in_any_place_and_direction() {
    let mut random = Rng::with_seed(1);
    let mut text = |_| (0..random.usize(..5)).map(|_| b"\0\x01\x02a\xfe\xff"[random.usize(..6)]).collect();
    let texts: Vec<Vec<u8>> = (0..6000).map(&mut text).collect();
    let mut rows: Vec<_> = texts.chunks(3).map(|row| (&row[0][..], &row[1][..], &row[2][..])).collect();
    rows.sort_by_key(|&(a, b, c)| (a, Reverse(b), c));
    check::<(Text, Desc<Text>, Text)>(&rows, |row| format!("{row:?}"));
    rows.sort_by_key(|&(a, b, c)| Reverse((a, Reverse(b), c)));
    check::<Desc<(Text, Desc<Text>, Text)>>(&rows, |row| format!("{row:?}"));
}

#[test]
fn tuples_fold_field_by_field_and_sums_do_not_wrap() {
    let mut total = (1, 5, 0.5);
    <(Sum<u64>, Min<i32>, Max<f64>)>::fold(&mut total, (2, -3, 0.25)).unwrap();
    assert_eq!(total, (3, -3, 0.5));
    assert_eq!(Sum::<u32>::fold(&mut 1, u32::MAX).unwrap_err().message(), "a sum does not fit in u32");
}
