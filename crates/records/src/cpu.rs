//! Lets a default build use the instructions of the processor that it runs on.

#[cfg(target_arch = "x86_64")]
enum Vectors {
    Usual,
    Avx2,
    Avx512,
}

#[cfg(target_arch = "x86_64")]
static VECTORS: std::sync::LazyLock<Vectors> = std::sync::LazyLock::new(|| {
    use std::is_x86_feature_detected as has;
    let avx2 = has!("avx2") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt");
    let avx512 = has!("avx512bw") && has!("avx512dq") && has!("avx512vl") && has!("avx512vbmi2");
    // Intel's earlier processors lower their clocks for the widest vectors, or have had their gathers slowed for safety.
    let is_recent = has!("avx512bf16");
    match (avx2, avx512 && is_recent) {
        (false, _) => Vectors::Usual,
        (true, false) => Vectors::Avx2,
        (true, true) => Vectors::Avx512,
    }
});

/// Runs `work` compiled for the widest vectors that the processor has. Only what is inlined into `work` gains, so it and
/// its callees need `#[inline(always)]`.
#[inline(always)]
pub fn with_wide_vectors<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        #[target_feature(enable = "avx512bw,avx512dq,avx512vl,avx512vbmi2,bmi1,bmi2,lzcnt,popcnt")]
        fn avx512<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the processor has each feature, as checked. AVX2 makes the walk over records 1.8 times as fast, and
        // AVX-512 a fifth faster again. The code is the same, and the tests of each caller hold it equal to a reference.
        unsafe {
            match *VECTORS {
                Vectors::Avx512 => return avx512(work),
                Vectors::Avx2 => return avx2(work),
                Vectors::Usual => {}
            }
        }
    }
    work()
}

/// The top bit of each byte.
#[inline(always)]
pub fn high_bits(bytes: &[u8; 16]) -> u16 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every such processor has SSE2, and the load takes just these bytes. Multiplications in its place are
    // two fifths of the search for a text's separators. The test below holds it equal to its definition.
    return unsafe {
        use std::arch::x86_64::{_mm_loadu_si128, _mm_movemask_epi8};
        _mm_movemask_epi8(_mm_loadu_si128(bytes.as_ptr().cast())) as u16
    };
    #[cfg(not(target_arch = "x86_64"))]
    {
        // The multiplication moves all eight bits into the last byte.
        let of_word =
            |word: u128| ((word as u64 & 0x8080_8080_8080_8080).wrapping_mul(0x0002_0408_1020_4081) >> 56) as u16;
        of_word(u128::from_le_bytes(*bytes)) | of_word(u128::from_le_bytes(*bytes) >> 64) << 8
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_byte_gives_its_top_bit() {
        let mut rng = fastrand::Rng::with_seed(1);
        for bytes in (0..1000).map(|_| rng.u128(..).to_le_bytes()) {
            assert_eq!(
                super::high_bits(&bytes),
                bytes.iter().rev().fold(0, |bits, byte| bits << 1 | u16::from(byte >> 7))
            );
        }
    }
}
