-- Writes similarities.json, in a UTF-8 database whose locale is not plain C:
--   psql -qAt -f tests/postgres/similarities.sql > tests/postgres/similarities.json
set client_min_messages = warning;
create extension if not exists pg_trgm;
create extension if not exists unaccent;

with texts (text, position) as (
  select * from unnest(array[
    'word', 'two words', 'Words, two!', 'a', 'a a a', 'aaaa', 'ab', 'snake_case', 'snake case',
    'José Núñez', 'jose nunez', U&'Jose\0301 Nun\0303es', 'O''Brien-Smith', 'O’Brien Smyth',
    'Straße 12b', 'STRASSE 12 B', 'Łódź', 'lodz', 'Søren Ærø', 'soren aero', 'İstanbul', 'istanbul',
    'Nguyễn Đức', 'nguyen duc', 'Þórður', 'ﬁsh œuf', 'fish oeufs', 'Москва', 'МОСКВЫ', 'Ёлка',
    'елка', 'Αθήνα', 'αθηνα', '東京都', '東京', '서울 특별시', '서울', '1990-03-25', '25/03/1990',
    E'tab\tand\nline', 'DSC-W55 7.2MP™ 🙂', 'dscw55 7.2 mp'
  ]) with ordinality
)
select json_build_object(
  'texts', (select json_agg(text order by position) from texts),
  'similar', json_agg(json_build_array(one, other, score) order by one, other)
)
from (
  select a.position - 1 as one, b.position - 1 as other,
    similarity(unaccent(a.text), unaccent(b.text)) as score
  from texts a join texts b on a.position < b.position
) pairs
where score > 0;
