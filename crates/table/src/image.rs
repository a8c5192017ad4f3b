//! A column as bytes, for rows that wait in this process's memory or spill files until they are written.

use howdah_core::wire::write_vlong;

use crate::Column;
use crate::column::Layout;

impl Column {
    /// Appends the image of all its values.
    pub fn save(&self, out: &mut Vec<u8>) {
        write_vlong(out, self.len() as i64);
        write_vlong(out, self.nulls.len() as i64);
        out.extend(self.nulls.iter().map(|&is_null| u8::from(is_null)));
        out.extend(self.integers.iter().flat_map(|value| value.to_ne_bytes()));
        out.extend(self.floats.iter().flat_map(|value| value.to_ne_bytes()));
        out.extend(self.units.iter().flat_map(|value| value.to_ne_bytes()));
        out.extend_from_slice(&self.scales);
        out.extend(self.offsets.iter().skip(1).flat_map(|value| value.to_ne_bytes()));
        out.extend_from_slice(&self.bytes);
        for child in &self.children {
            child.save(out);
        }
    }

    /// Adds the values of the image that starts `image`, which a column of the same type has [saved](Self::save).
    pub fn load(&mut self, image: &mut &[u8]) {
        let count = take_count(image);
        let null_count = take_count(image);
        if null_count > 0 {
            self.nulls.resize(self.len(), false);
            self.nulls.extend(take::<1>(image, null_count).map(|[byte]| byte != 0));
        }
        match self.layout {
            Layout::Integers => self.integers.extend(take(image, count).map(i64::from_ne_bytes)),
            Layout::Floats => self.floats.extend(take(image, count).map(f64::from_ne_bytes)),
            Layout::Decimals | Layout::Timestamps => self.units.extend(take(image, count).map(i128::from_ne_bytes)),
            Layout::Texts | Layout::Lists => {
                let base = self.offsets[self.len()];
                self.offsets.extend(take(image, count).map(|end| base + u32::from_ne_bytes(end)));
            }
            Layout::Structs => self.count += count,
        }
        if self.layout == Layout::Decimals {
            self.scales.extend(take::<1>(image, count).flatten());
        }
        if self.layout == Layout::Texts {
            let len = self.offsets[self.len()] as usize - self.bytes.len();
            self.bytes.extend_from_slice(image.split_off(..len).expect(WHOLE));
        }
        for child in &mut self.children {
            child.load(image);
        }
    }
}

const WHOLE: &str = "an image is whole";

fn take_count(image: &mut &[u8]) -> usize {
    howdah_core::wire::take_vlong(image).expect(WHOLE) as usize
}

fn take<'a, const N: usize>(image: &mut &'a [u8], count: usize) -> impl Iterator<Item = [u8; N]> + 'a {
    image.split_off(..count * N).expect(WHOLE).as_chunks().0.iter().copied()
}
