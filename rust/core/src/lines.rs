//! Where the lines of a CSV text end. Arrow parses the cells, but tells no line numbers.

#[derive(Debug, Default, PartialEq)]
pub struct Lines {
    /// The place of each line feed.
    pub breaks: Vec<i64>,
    /// Whether each of them lies inside quotes.
    pub quoted: Vec<bool>,
    /// Whether a quote opens or closes anywhere but at the edge of a cell.
    pub has_stray_quotes: bool,
}

const ONES: u64 = u64::from_le_bytes([1; 8]);
const LOW_BITS: u64 = ONES * 0x7f;

/// Sets the top bit of each byte that equals `byte`.
fn matches(word: u64, byte: u8) -> u64 {
    let difference = word ^ (ONES * u64::from(byte));
    !(((difference & LOW_BITS) + LOW_BITS) | difference | LOW_BITS)
}

/// Returns a bit for each of up to 64 bytes, which is set for a quote or a line feed.
fn marks(block: &[u8]) -> u64 {
    let mut padded = [0; 64];
    padded[..block.len()].copy_from_slice(block);
    let mut bits = 0;
    for (at, bytes) in padded.chunks_exact(8).enumerate() {
        let word = u64::from_le_bytes(bytes.try_into().expect("a chunk has eight bytes"));
        let found = (matches(word, b'"') | matches(word, b'\n')) >> 7;
        // The product gathers the lowest bit of each byte in its top byte.
        bits |= (found.wrapping_mul(0x0102_0408_1020_4080) >> 56) << (8 * at);
    }
    bits
}

pub fn lines(text: &[u8], separator: u8) -> Lines {
    let (mut lines, mut quoted) = (Lines::default(), false);
    for (number, block) in text.chunks(64).enumerate() {
        let mut bits = marks(block);
        while bits != 0 {
            let at = 64 * number + bits.trailing_zeros() as usize;
            bits &= bits - 1;
            if text[at] == b'\n' {
                lines.breaks.push(at as i64);
                lines.quoted.push(quoted);
                continue;
            }
            let outside = if quoted { at + 1 } else { at.wrapping_sub(1) };
            let beside = text.get(outside).copied().unwrap_or(b'\n');
            lines.has_stray_quotes |= ![b'"', b'\n', separator].contains(&beside);
            quoted = !quoted;
        }
    }
    lines
}
