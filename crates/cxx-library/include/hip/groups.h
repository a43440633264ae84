// <hip/hip_cooperative_groups.h>, for the groups within one device.

namespace __hip {

// How many workgroups have arrived at a barrier of the grid, and how many such barriers have been passed.
DEVICE inline unsigned grid_arrivals;
DEVICE inline unsigned grid_phase;

DEVICE unsigned block_count() { return gridDim.x * gridDim.y * gridDim.z; }
DEVICE unsigned block_rank() { return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }

// All the workgroups must be resident, as they are in a cooperative launch.
DEVICE void sync_grid() {
  __threadfence();
  __syncthreads();
  if (rank_in_block() == 0) {
    unsigned phase = __scoped_atomic_load_n(&grid_phase, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
    if (__scoped_atomic_fetch_uinc(&grid_arrivals, block_count() - 1, __ATOMIC_ACQ_REL, __MEMORY_SCOPE_DEVICE) ==
        block_count() - 1)
      __scoped_atomic_store_n(&grid_phase, phase + 1, __ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE);
    while (__scoped_atomic_load_n(&grid_phase, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE) == phase)
      __builtin_amdgcn_s_sleep(1);
  }
  __syncthreads();
  __threadfence();
}

enum class group_scope { wave, block, grid };

} // namespace __hip

namespace cooperative_groups {

// It holds all that is known of a group, so any group may be passed as one by value.
class thread_group {
public:
  __hip::group_scope __scope;
  unsigned __size;
  unsigned __rank;
  // Its lanes, if it is within a wave.
  unsigned long long __lanes;

  DEVICE thread_group(__hip::group_scope scope, unsigned size, unsigned rank, unsigned long long lanes = 0)
      : __scope(scope), __size(size), __rank(rank), __lanes(lanes) {}

  DEVICE unsigned size() const { return __size; }
  DEVICE unsigned num_threads() const { return __size; }
  DEVICE unsigned thread_rank() const { return __rank; }
  DEVICE bool is_valid() const { return true; }

  DEVICE void sync() const {
    if (__scope == __hip::group_scope::wave) __syncwarp();
    else if (__scope == __hip::group_scope::block) __syncthreads();
    else __hip::sync_grid();
  }
};

class thread_block : public thread_group {
public:
  DEVICE thread_block() : thread_group(__hip::group_scope::block, __hip::block_size(), __hip::rank_in_block()) {}
  DEVICE static unsigned size() { return __hip::block_size(); }
  DEVICE static unsigned num_threads() { return __hip::block_size(); }
  DEVICE static unsigned thread_rank() { return __hip::rank_in_block(); }
  DEVICE static void sync() { __syncthreads(); }
  DEVICE static dim3 group_index() { return blockIdx; }
  DEVICE static dim3 thread_index() { return threadIdx; }
  DEVICE static dim3 group_dim() { return blockDim; }
  DEVICE static dim3 dim_threads() { return blockDim; }
};

class grid_group : public thread_group {
public:
  DEVICE grid_group()
      : thread_group(__hip::group_scope::grid, num_blocks() * __hip::block_size(),
                     block_rank() * __hip::block_size() + __hip::rank_in_block()) {}
  DEVICE static void sync() { __hip::sync_grid(); }
  DEVICE static unsigned num_blocks() { return __hip::block_count(); }
  DEVICE static unsigned block_rank() { return __hip::block_rank(); }
  DEVICE static dim3 block_index() { return blockIdx; }
  DEVICE static dim3 group_dim() { return gridDim; }
  DEVICE static dim3 dim_blocks() { return gridDim; }
};

// Any lanes of a wave. Shuffles and masks count in ranks, and not in lanes.
class coalesced_group : public thread_group {
public:
  unsigned __meta_rank;
  unsigned __meta_size;

  DEVICE coalesced_group(unsigned long long lanes, unsigned meta_rank = 0, unsigned meta_size = 1)
      : coalesced_group(lanes, __popcll(lanes), __popcll(lanes & __lanemask_lt()), meta_rank, meta_size) {}
  DEVICE coalesced_group(unsigned long long lanes, unsigned size, unsigned rank, unsigned meta_rank, unsigned meta_size)
      : thread_group(__hip::group_scope::wave, size, rank, lanes), __meta_rank(meta_rank), __meta_size(meta_size) {}

  DEVICE static void sync() { __syncwarp(); }
  DEVICE unsigned meta_group_rank() const { return __meta_rank; }
  DEVICE unsigned meta_group_size() const { return __meta_size; }

  template <class T> DEVICE T shfl(T value, int rank) const {
    return __hip::from_lane(value, __fns64(__lanes, 0, unsigned(rank) % __size + 1));
  }
  template <class T> DEVICE T shfl_up(T value, unsigned by) const {
    return shfl(value, by > __rank ? __rank : __rank - by);
  }
  template <class T> DEVICE T shfl_down(T value, unsigned by) const {
    return shfl(value, by >= __size - __rank ? __rank : __rank + by);
  }

  DEVICE int any(int vote) const { return __any_sync(__lanes, vote); }
  DEVICE int all(int vote) const { return __all_sync(__lanes, vote); }
  DEVICE unsigned long long ballot(int vote) const { return __ranks_of(__ballot(vote)); }
  template <class T> DEVICE unsigned long long match_any(T value) const { return __ranks_of(::__match_any(value)); }
  template <class T> DEVICE unsigned long long match_all(T value, int &all_match) const {
    return __ranks_of(::__match_all_sync(__lanes, value, &all_match));
  }

  DEVICE unsigned long long __ranks_of(unsigned long long lanes) const {
    unsigned long long ranks = 0;
    for (lanes &= __lanes; lanes != 0; lanes &= lanes - 1) ranks |= 1ull << __popcll(__lanes & ((lanes & -lanes) - 1));
    return ranks;
  }
};

// An aligned run of lanes. Without its parent's type, it may stand for a tile of any parent.
template <unsigned Size, class Parent = void> class thread_block_tile;

template <unsigned Size> class thread_block_tile<Size, void> : public coalesced_group {
  static_assert(Size != 0 && (Size & (Size - 1)) == 0 && Size <= 64, "a tile's size must be a power of two, up to 64");

public:
  DEVICE explicit thread_block_tile(const thread_group &parent)
      : coalesced_group(~0ull >> (64 - Size) << (__lane_id() & -Size), Size, parent.__rank % Size, parent.__rank / Size,
                        (parent.__size + Size - 1) / Size) {
    if (Size > warpSize) __builtin_trap();
  }

  DEVICE static constexpr unsigned size() { return Size; }
  DEVICE static constexpr unsigned num_threads() { return Size; }
  template <class T> DEVICE T shfl(T value, int rank) const { return ::__shfl(value, rank, Size); }
  template <class T> DEVICE T shfl_up(T value, unsigned by) const { return ::__shfl_up(value, by, Size); }
  template <class T> DEVICE T shfl_down(T value, unsigned by) const { return ::__shfl_down(value, by, Size); }
  template <class T> DEVICE T shfl_xor(T value, unsigned bits) const { return ::__shfl_xor(value, bits, Size); }
  DEVICE unsigned long long ballot(int vote) const { return (__ballot(vote) & __lanes) >> (__lane_id() & -Size); }
};

template <unsigned Size, class Parent> class thread_block_tile : public thread_block_tile<Size> {
public:
  DEVICE explicit thread_block_tile(const Parent &parent) : thread_block_tile<Size>((const thread_group &)parent) {}
};

DEVICE thread_block this_thread_block() { return thread_block(); }
DEVICE grid_group this_grid() { return grid_group(); }
DEVICE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }
DEVICE thread_block_tile<1> this_thread() { return thread_block_tile<1>(thread_block()); }

template <unsigned Size, class Parent> DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent &parent) {
  return thread_block_tile<Size, Parent>(parent);
}

template <class Label> DEVICE coalesced_group labeled_partition(const coalesced_group &parent, Label label) {
  return coalesced_group(::__match_any_sync(parent.__lanes, label));
}

DEVICE coalesced_group binary_partition(const coalesced_group &parent, bool side) {
  unsigned long long votes = __ballot(side);
  return coalesced_group((side ? votes : ~votes) & parent.__lanes, side, 2);
}

DEVICE coalesced_group tiled_partition(const thread_group &parent, unsigned size) {
  unsigned tile = parent.__rank / size;
  unsigned long long lanes = parent.__scope == __hip::group_scope::wave ? parent.__lanes : ~0ull;
  return coalesced_group(::__match_any_sync(lanes, tile), tile, (parent.__size + size - 1) / size);
}

template <class Group> DEVICE void sync(const Group &group) { group.sync(); }
template <class Group> DEVICE unsigned group_size(const Group &group) { return group.size(); }
template <class Group> DEVICE unsigned thread_rank(const Group &group) { return group.thread_rank(); }
template <class Group> DEVICE bool is_valid(const Group &group) { return group.is_valid(); }

// Reductions and scans within a wave. `less` and `greater` give the value, and not a truth.

#define GROUP_OPERATION(name, value)                      \
  template <class T> struct name {                        \
    DEVICE T operator()(T a, T b) const { return value; } \
  };
GROUP_OPERATION(plus, a + b)
GROUP_OPERATION(less, b < a ? b : a)
GROUP_OPERATION(greater, a < b ? b : a)
GROUP_OPERATION(bit_and, a &b)
GROUP_OPERATION(bit_or, a | b)
GROUP_OPERATION(bit_xor, a ^ b)

template <class T, class F> DEVICE T reduce(const coalesced_group &group, T value, F combine) {
  return __hip::reduce_lanes(group.__lanes, value, combine);
}

template <unsigned Size, class T, class F> DEVICE T reduce(const thread_block_tile<Size> &tile, T value, F combine) {
#pragma unroll
  for (unsigned distance = 1; distance < Size; distance *= 2) value = combine(value, tile.shfl_xor(value, distance));
  return value;
}

template <class Group, class T, class F = plus<T>>
DEVICE T inclusive_scan(const Group &group, T value, F combine = F()) {
  for (unsigned distance = 1; distance < group.size(); distance *= 2) {
    T earlier = group.shfl_up(value, distance);
    if (group.thread_rank() >= distance) value = combine(earlier, value);
  }
  return value;
}

template <class Group, class T, class F = plus<T>>
DEVICE T exclusive_scan(const Group &group, T value, F combine = F()) {
  T earlier = group.shfl_up(cooperative_groups::inclusive_scan(group, value, combine), 1);
  return group.thread_rank() == 0 ? T() : earlier;
}

} // namespace cooperative_groups
