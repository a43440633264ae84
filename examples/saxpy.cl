// y = a x + y, with x counting up from 0.
kernel void saxpy(global float *y, float a) {
  size_t i = get_global_id(0);
  y[i] = a * i + y[i];
}
