/* Nothing else is visible, so no template or CUDA symbol binds to another library's copy. */
{
  global: ragged_ext_stamp;
  local: *;
};
