//! The arithmetic of parity. Bytes are elements of the field GF(256), in which a sum is an exclusive or. Each block of a
//! group is a sum of multiples of the data blocks, and any cell that is short counts as padded with zeros.

use std::sync::LazyLock;

use super::Policy;

/// The field's polynomial, x⁸ + x⁴ + x³ + x² + 1, without its first term.
const POLYNOMIAL: u8 = 0x1d;

/// The product of every two bytes.
static PRODUCTS: LazyLock<Vec<[u8; 256]>> = LazyLock::new(|| {
    let mut products = vec![[0; 256]; 256];
    for (factor, row) in (0..=u8::MAX).zip(&mut products) {
        for byte in 1..256 {
            let half: u8 = row[byte / 2];
            let doubled = if half < 0x80 { half << 1 } else { (half << 1) ^ POLYNOMIAL };
            row[byte] = if byte % 2 == 0 { doubled } else { doubled ^ factor };
        }
    }
    products
});

#[derive(Clone, Copy)]
pub(super) enum Codec {
    ReedSolomon,
    LegacyReedSolomon,
    Xor,
}

/// Adds `factor` times each of `bytes` to the byte of `sum` at the same place.
pub(crate) fn add_multiple(sum: &mut [u8], factor: u8, bytes: &[u8]) {
    match factor {
        0 => {}
        1 => {
            for (sum, byte) in sum.iter_mut().zip(bytes) {
                *sum ^= byte;
            }
        }
        _ => {
            let products = &PRODUCTS[usize::from(factor)];
            for (sum, byte) in sum.iter_mut().zip(bytes) {
                *sum ^= products[usize::from(*byte)];
            }
        }
    }
}

fn reciprocal(byte: u8) -> u8 {
    PRODUCTS[usize::from(byte)].iter().position(|product| *product == 1).expect("only 0 has no reciprocal") as u8
}

/// What is left of x to the power `exponent` when it is divided by (x + 1)(x + 2)(x + 4)..., which has `degree` factors.
/// A polynomial is the list of its coefficients, the lowest first.
fn remainder(exponent: usize, degree: usize) -> Vec<u8> {
    let mut divisor = vec![1];
    let mut root = 1;
    for _ in 0..degree {
        let mut product = [&[0], &divisor[..]].concat();
        add_multiple(&mut product, root, &divisor);
        divisor = product;
        root = PRODUCTS[2][usize::from(root)];
    }
    let mut remainder = vec![0; degree];
    remainder[0] = 1;
    for _ in 0..exponent {
        remainder.insert(0, 0);
        let excess = remainder.remove(degree);
        add_multiple(&mut remainder, excess, &divisor);
    }
    remainder
}

impl Policy {
    /// The multiple of data block `data` that goes into block `index`.
    pub fn factor(&self, index: usize, data: usize) -> u8 {
        match self.codec {
            _ if index < self.data => u8::from(index == data),
            // This is the Cauchy matrix of Hadoop and of Intel's ISA-L.
            Codec::ReedSolomon => reciprocal((index ^ data) as u8),
            Codec::LegacyReedSolomon => remainder(self.parity + data, self.parity)[index - self.data],
            Codec::Xor => 1,
        }
    }

    /// For each data block, the multiples of the blocks `sources` whose sum it is. There must be as many different
    /// sources as data blocks.
    pub fn recipes(&self, sources: &[usize]) -> Vec<Vec<u8>> {
        // Gauss-Jordan elimination. A row's left half is in terms of the data blocks, and its right half is the same
        // sum in terms of the sources.
        let size = self.data;
        let mut rows = Vec::new();
        for (position, source) in sources.iter().enumerate() {
            let mut row: Vec<u8> = (0..size).map(|data| self.factor(*source, data)).collect();
            row.resize(2 * size, 0);
            row[size + position] = 1;
            rows.push(row);
        }
        for column in 0..size {
            let found = (column..size).find(|row| rows[*row][column] != 0).expect("any blocks are independent");
            rows.swap(column, found);
            let mut pivot = vec![0; 2 * size];
            add_multiple(&mut pivot, reciprocal(rows[column][column]), &rows[column]);
            for row in &mut rows {
                let factor = row[column];
                add_multiple(row, factor, &pivot);
            }
            rows[column] = pivot;
        }
        rows.iter().map(|row| row[size..].to_vec()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_choice_of_enough_blocks_gives_the_data_back() {
        let mut random = fastrand::Rng::with_seed(1);
        let (rs, legacy) = (Codec::ReedSolomon, Codec::LegacyReedSolomon);
        for (codec, data, parity) in [(rs, 3, 2), (rs, 6, 3), (rs, 10, 4), (legacy, 6, 3), (Codec::Xor, 2, 1)] {
            let policy = Policy { codec, data, parity, cell: 16 };
            let mut cells = vec![[0; 16]; policy.width()];
            for source in 0..data {
                let cell = random.u128(..).to_le_bytes();
                for (index, sum) in cells.iter_mut().enumerate() {
                    add_multiple(sum, policy.factor(index, source), &cell);
                }
            }
            for choice in (0..1_u32 << policy.width()).filter(|choice| choice.count_ones() as usize == data) {
                let mut sources: Vec<_> = (0..policy.width()).filter(|index| choice & (1 << index) != 0).collect();
                random.shuffle(&mut sources);
                for (index, recipe) in policy.recipes(&sources).iter().enumerate() {
                    let mut cell = [0; 16];
                    for (factor, source) in recipe.iter().zip(&sources) {
                        add_multiple(&mut cell, *factor, &cells[*source]);
                    }
                    assert_eq!(cell, cells[index], "block {index} of {data}+{parity} from {sources:?}");
                }
            }
        }
    }
}
