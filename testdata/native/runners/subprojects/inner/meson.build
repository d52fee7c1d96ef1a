project('inner')
test('other', find_program('one'), args: 'other')
