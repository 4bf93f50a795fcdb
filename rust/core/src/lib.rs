//! whyrec's kernels. They know nothing of Python and do no I/O.

pub mod bpr;
pub mod cooccurrence;
pub mod fading;
pub mod fca;
pub mod job;
pub mod knn;
pub mod linear_blend;
pub mod lines;
pub mod matmul;
pub mod matrix;
pub mod neighbor_mean;
pub mod reasons;
pub mod sampled_softmax;
pub mod selection;
pub mod settling;
pub mod simd;
pub mod top_n;
