(* The hypotheses of the theorems can be met, in every real field. *)
Require Import basics conjugates lssvm_duality expected_loss map_complete_graph map_multi_task.

Section Examples.
Variable R : realFieldType.

(* Whitening: any regular T is the root of a definite matrix. *)
Example regular_root d (T : 'M[R]_d) : T \in unitmx -> definite (T^T *m T).
Proof.
move=> unit; split=> [|w]; first split=> [|w]; rewrite -?mulmxA -?dot_mull.
- by rewrite trmx_mul trmxK.
- exact: inner_ge0.
- by move/dot_eq0 => Tw; rewrite -(mulKmx unit w) Tw mulmx0.
Qed.

Example identity_definite d : definite (1%:M : 'M[R]_d).
Proof. by have := regular_root (unitmx1 R d); rewrite trmx1 mul1mx. Qed.

Let dot1 (a b : R) : dot (a%:M : 'cV_1) b%:M = a * b.
Proof. by rewrite dotE big_ord1 !mxE. Qed.

(* Duality: x = 1 and 3, y = −1 and +1, at the cost 1. The optimum is ½, at w = 1 and b = −2. *)
Example two_points :
  let x (i : 'I_2) : 'cV[R]_1 := (if i == ord0 then 1 else 3%:R)%:M in
  let y (i : 'I_2) : R := if i == ord0 then -1 else 1 in
  let alpha (i : 'I_2) : R := 2%:R^-1 in
  [/\ svm_feasible y (fun=> 1) true alpha,
      scatter_primal x y (fun=> 1) 1%:M 1%:M (- 2%:R) = 2%:R^-1
    & scatter_dual x y 1%:M alpha = 2%:R^-1].
Proof.
move=> x y alpha; rewrite {}/alpha; split.
- split=> [i|_]; first by rewrite invr_ge0 invf_le1 ?ler0n ?ler1n ?ltr0n.
  by rewrite !big_ord_recl big_ord0 /y /=; ring.
- rewrite /scatter_primal /hinge_loss mul1mx dot1 big1 => [|i _]; first by field.
  rewrite dot1 /y; set z := 1 - _; suff -> : z = 0 by rewrite maxxx mulr0.
  by rewrite /z; case: ifP => _; ring.
- rewrite /scatter_dual /svm_dual invmx1 !big_ord_recl !big_ord0 !mul1mx !dot1 /y /=.
  by field.
Qed.

(* Whitening and the span: with a definite metric, a minimiser exists for all data. *)
Example minimiser_exists n d (x : 'I_n -> 'cV[R]_d) y c M :
  definite M -> (forall i, 0 <= c i) -> exists w b, minimises (scatter_primal x y c M) w b.
Proof.
move=> pd c0; have [alpha [b [feas _ nogap]]] := scatter_strong_duality x y true pd c0.
by exists (weights x y M alpha), b => w' b'; rewrite nogap; apply: scatter_weak_duality feas.
Qed.

(* Sums of terms: minimise x² subject to 1 − x ≤ 0. Both sides are 1, at x = 1. *)
Example constrained_square :
  let A (j : bool) : 'M[R]_1 := (if j then 1 else -1)%:M in
  let c (j : bool) : 'cV[R]_1 := (if j then 0 else 1)%:M in
  let Z (j : bool) (z : 'cV[R]_1) := if j then True else z 0 0 <= 0 in
  let U (j : bool) (u : 'cV[R]_1) := if j then True else 0 <= u 0 0 in
  let g (j : bool) (z : 'cV[R]_1) := if j then 1 * z 0 0 ^+ 2 else 0 in
  let h (j : bool) (u : 'cV[R]_1) := if j then u 0 0 ^+ 2 / (4%:R * 1) else 0 in
  let u (j : bool) : 'cV[R]_1 := 2%:R%:M in
  [/\ forall j, fenchel_young dot (Z j) (g j) (U j) (h j), in_domain A c Z 1%:M,
      stationary A U u, terms_primal A c g 1%:M = 1 & terms_dual c h u = 1].
Proof.
move=> A c Z U g h u; split.
- case=> z v Zz Uv; rewrite dotE big_ord1; first exact/young/ltr01.
  by case: (conjugate_inequality R) => fy _ _ _; apply: fy.
- by case=> //=; rewrite mulmx1 !mxE /= addNr.
- split; first by case=> //=; rewrite mxE ler0n.
  by rewrite big_bool /= !tr_scalar_mx !mul_scalar_mx scaleN1r scale1r subrr.
- by rewrite /terms_primal big_bool /= mulmx1 !mxE /=; ring.
- by rewrite /terms_dual big_bool /= !dot1 !mxE /=; field.
Qed.

(* The span: an operator other than 0 that ignores constants. *)
Example difference_operator :
  let Op : 'M[R]_(1, 2) := \row_i (if i == ord0 then 1 else -1) in
  Op *m const_mx 1 = 0 :> 'cV_1.
Proof. by apply/colP => k; rewrite !mxE !big_ord_recl big_ord0 !mxE /=; ring. Qed.

(* LSSVM: the package's local metrics are semidefinite, for all data. *)
Example local_metric_semidefinite n d L (x : 'I_n -> 'cV[R]_d) (region : 'I_n -> 'I_L) rho kappa l :
  0 <= rho -> 0 <= kappa l -> semidefinite (local_metric x region rho kappa l).
Proof.
move=> rho0 kappa0; split=> [|w].
  rewrite linearD linearZ linear_sum /= tr_scalar_mx.
  by under eq_bigr do rewrite trmx_mul trmxK.
rewrite apply_metric addr_ge0 ?mulr_ge0 ?inner_ge0 // sumr_ge0 // => j _.
by rewrite -mulrA innerC mulr_ge0 // -expr2 sqr_ge0.
Qed.

(* LSSVM as printed: x = −2 and 2, y = −1 and +1, in one region, with S = 4, λ = 2 and C = 1.
   The optimum is 1/96, at w = 1/12 and w_l = 1/8. *)
Example lssvm_pair :
  let y (i : 'I_2) : R := if i == ord0 then -1 else 1 in
  let x i : 'cV[R]_1 := (2%:R * y i)%:M in
  let region (i : 'I_2) : 'I_1 := ord0 in
  let M (l : 'I_1) : 'M[R]_1 := 4%:R%:M in
  [/\ M ord0 = local_metric x region 0 (fun=> 2%:R^-1) ord0,
      svm_feasible y (fun=> 1) false (fun=> 96%:R^-1),
      lssvm_primal x y (fun=> 1) region M 2%:R 12%:R^-1%:M (fun=> 8%:R^-1%:M) = 96%:R^-1
    & lssvm_dual x y region M 2%:R (fun=> 96%:R^-1) = 96%:R^-1].
Proof.
move=> y x region M; split.
- rewrite /local_metric big_mkcond !big_ord_recl big_ord0 /= !tr_scalar_mx -!scalar_mxM.
  by apply/matrixP => a b; rewrite !ord1 !mxE /y /=; field.
- by split=> // i; rewrite invr_ge0 invf_le1 ?ler0n ?ler1n ?ltr0n.
- rewrite /lssvm_primal /hinge_loss big_ord1 -raddfB -scalar_mxM !dot1 big1 => [|i _].
    by field.
  rewrite -scalar_mxM dot1 /y; set z := 1 - _; suff -> : z = 0 by rewrite maxxx mulr0.
  by rewrite /z; case: ifP => _; field.
- rewrite /lssvm_dual /svm_dual /lssvm_kernel !big_ord_recl !big_ord0 -!scalar_mxM !dot1 /y /=.
  by field.
Qed.

(* LSSVM-NLC has a minimiser, for all data. *)
Example nlc_minimiser_exists n d L (x : 'I_n -> 'cV[R]_d) y c (region : 'I_n -> 'I_L) lam :
  0 < lam -> (forall i, 0 <= c i) ->
  exists w wl, minimises (lssvm_primal x y c region (fun=> 1%:M) lam) w wl.
Proof.
move=> lam0 c0; have psd (l : 'I_L) := (identity_definite d).1.
have [alpha [w [wl [feas nogap]]]] := lssvm_strong_duality x y region lam0 psd c0.
by exists w, wl => w' wl'; rewrite nogap; apply: lssvm_weak_duality.
Qed.

(* The expected loss: N independent draws from any law F have its marginals. *)
Example independent_draws (Pair : finType) N (F : Pair -> R) : \sum_z F z = 1 ->
  has_marginals (fun (s : {ffun 'I_N -> Pair}) j => s j) (fun s => \prod_j F (s j)) F.
Proof.
move=> total j z; pose may k t := (k == j) ==> (t == z).
transitivity (\prod_k \sum_(t | may k t) F t).
  rewrite bigA_distr_big_dep; apply: eq_bigl => s; apply/idP/familyP => [sj k|/(_ j)].
    by apply/implyP => /eqP->.
  by rewrite unfold_in /may eqxx.
rewrite (bigD1 j) //= /may eqxx big_pred1_eq big1 ?mulr1 // => k /negbTE->; exact: total.
Qed.

(* The complete graph: two classes of two points, with unit masses. *)
Example two_pairs :
  let class (i : 'I_4) := odd i in
  [/\ forall i, exists j, neighbour class i j,
      mass class (fun=> 1 : R) true = 2%:R & mass class (fun=> 1 : R) false = 2%:R].
Proof.
split; try by rewrite /mass big_mkcond !big_ord_recl big_ord0 /=; ring.
by move=> i; exists (inZp (i + 2)); case: i => -[|[|[|[|]]]].
Qed.
End Examples.
