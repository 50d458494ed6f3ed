// Every kernel, in the common subset of C++ and OpenCL C. A backend supplies the few names in its language.h.
#pragma once

#include "kernels/arrays.h"
#include "kernels/features.h"

#include "kernels/adjust.h"
#include "kernels/blend.h"
#include "kernels/blocks.h"
#include "kernels/blur.h"
#include "kernels/flow.h"
#include "kernels/layers.h"
#include "kernels/merge.h"
#include "kernels/make_hdr.h"
#include "kernels/proxy.h"
#include "kernels/reversal.h"
#include "kernels/refiner.h"
#include "kernels/search.h"
#include "kernels/texture.h"
#include "kernels/variational.h"

#define ALL_KERNELS(KERNEL)               \
    KERNEL(Gather, level_plate)           \
    KERNEL(Gather, filter_tiled)          \
    KERNEL(Gather, compare_exposures)     \
    KERNEL(Gather, weigh_exposures)       \
    KERNEL(Gather, fuse_exposures)        \
    KERNEL(Gather, decode_pixels)         \
    KERNEL(Gather, neutralise_highlights) \
    KERNEL(Gather, block_moments)         \
    KERNEL(Gather, gauge_blocks)          \
    KERNEL(Gather, describe_exposures)    \
    KERNEL(Gather, correct_exposures)     \
    KERNEL(Gather, halve)                 \
    KERNEL(Gather, tone_map)              \
    KERNEL(Runs, warp_planes)             \
    KERNEL(Runs, check_flow)              \
    KERNEL(Gather, propagate_flow)        \
    KERNEL(Gather, search_matches)        \
    KERNEL(Runs, warp_tones)              \
    KERNEL(Stencil, linearise_flow)       \
    KERNEL(Stencil, relax_flow)           \
    KERNEL(Gather, reverse_splats)        \
    KERNEL(Gather, pack_vectors)          \
    KERNEL(Gather, describe_candidates)   \
    KERNEL(Gather, choose_candidates)     \
    KERNEL(Gather, reblur_blocks)         \
    KERNEL(Gather, weigh_terms)           \
    KERNEL(Gather, solve_deviation)       \
    KERNEL(Runs, pool_blocks)             \
    KERNEL(Gather, spread_blocks)         \
    KERNEL(Gather, follow_paths)          \
    KERNEL(Scatter, splat)                \
    KERNEL(Gather, resolve_splats)        \
    KERNEL(Gather, describe_sampling)     \
    KERNEL(Gather, adjust_sampling)       \
    KERNEL(Gather, compare_readings)      \
    KERNEL(Gather, steady_sampling)       \
    KERNEL(Gather, pick_channels)         \
    KERNEL(Gather, restore_length)        \
    KERNEL(Gather, rank_ids)              \
    KERNEL(Runs, list_readings)           \
    KERNEL(Runs, blend_frames)
